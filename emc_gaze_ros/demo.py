"""`make demo`: the whole graph in one process, with its gaze printed for a person to read."""

import json
import sys
from pathlib import Path

from emc_gaze.paths import DEMO_CLIP
from emc_gaze_ros.console import Console
from emc_gaze_ros.executor import Graph
from emc_gaze_ros.graph import ALL_NODES
from emc_gaze_ros.links import GAZES
from emc_gaze_ros.process import node_process


def default_source() -> str:
    if Path("/dev/video0").exists():
        return "0"
    print("There is no webcam at /dev/video0, so this is a bundled clip of a rendered head.")
    return str(DEMO_CLIP)


def main(source: str) -> int:
    # ROS reads the value as YAML, and a JSON string is that.
    arguments = ["--ros-args", "-p", f"source:={json.dumps(source, ensure_ascii=False)}", "-p", "web:=true"]
    console = Console()
    with node_process() as on_interrupt, Graph(ALL_NODES, arguments) as graph:
        on_interrupt(graph.stop)
        graph.handover[GAZES.topic].append(console.show)
        graph.nodes["camera"].after_end.append(graph.stop)
        print("Gaze is published on /emc_gaze/gaze. Ctrl-C stops.", flush=True)
        exit_code = graph.spin()
    try:
        console.sum_up()
        print("To use a webcam, plug one in and run `make demo`, or name it: `make demo SOURCE=2`.", flush=True)
    except OSError:  # The terminal has been closed. Python would try again as it exits.
        sys.stdout = None
    return exit_code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if sys.argv[1:] else default_source()))
