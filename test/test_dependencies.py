import ast
import sys
from pathlib import Path
from xml.etree import ElementTree as ET

ROOT = Path(__file__).parents[1]
KEYS = {"cv2": "python3-opencv", "PIL": "python3-pil", "tf2_ros": "tf2_ros_py"}
# rosdep has no key for the first, and would insist on the second, which only the hri node needs.
UNDECLARED = {"ai_edge_litert", "hri_msgs"}


def imported_by(*folders):
    names = set()
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    return {name.split(".")[0] for name in names} - sys.stdlib_module_names


def test_package_xml_declares_all_that_the_installed_code_imports():
    manifest = ET.parse(ROOT / "package.xml").getroot()
    declared = {entry.text for entry in manifest if entry.tag in ("depend", "exec_depend")}
    others = imported_by("emc_gaze", "emc_gaze_ros", "launch") - {"emc_gaze", "emc_gaze_ros", "emc_gaze_msgs"}
    missing = {
        name for name in others if not declared & {KEYS.get(name, name), f"python3-{name}", f"python3-{name}-pip"}
    }
    assert missing == UNDECLARED
