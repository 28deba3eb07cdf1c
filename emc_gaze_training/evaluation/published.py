"""Figures from Chenkai Zhang, EMC-Gaze, arXiv 2603.12388. They are of real people, under that paper's protocol."""

from emc_gaze_training.evaluation import variants
from emc_gaze_training.evaluation.baselines import ELASTIC_NET, RIDGE


def _for_both_heads(*cells: str) -> dict[str, tuple[str, ...]]:
    return {variants.EMC.label: cells, variants.SCREEN_HEAD.label: cells}


# Still, pose and overall RMSE in degrees.
TABLE_1 = _for_both_heads("2.92 ± 0.75", "6.42 ± 1.89", "5.79 ± 1.81") | {
    ELASTIC_NET: ("4.45 ± 0.30", "7.11 ± 2.49", "6.68 ± 2.34"),
    RIDGE: ("3.78 ± 2.20", "31.07 ± 13.35", "27.28 ± 11.27"),
    variants.META_GNN.label: ("3.68 ± 2.20", "29.72 ± 11.98", "26.41 ± 10.18"),
}
# Overall RMSE on held-out people.
TABLE_2 = _for_both_heads("5.66 ± 0.19") | {
    ELASTIC_NET: ("6.49 ± 0.33",),
    RIDGE: ("27.36 ± 4.03",),
    variants.META_GNN.label: ("33.23 ± 3.33",),
}
# MPIIFaceGaze at 1, 3, 5, 9 and 16 shots.
TABLE_3 = {
    variants.EMC.label: ("14.95 ± 1.67", "10.61 ± 1.42", "9.73 ± 1.31", "9.24 ± 1.27", "8.82 ± 1.21"),
    ELASTIC_NET: ("14.95 ± 1.67", "11.72 ± 1.41", "11.15 ± 1.31", "10.95 ± 1.31", "10.83 ± 1.31"),
    RIDGE: ("14.95 ± 1.67", "15.40 ± 2.75", "14.52 ± 2.76", "13.67 ± 2.48", "12.85 ± 2.09"),
}
# Trajectory RMSE, delta RMSE and amplitude ratios.
TABLE_4 = _for_both_heads("2.78 ± 0.25", "0.93 ± 0.11", "0.95 / 0.64") | {
    ELASTIC_NET: ("4.86 ± 0.08", "0.57 ± 0.02", "0.22 / 0.20"),
    RIDGE: ("3.07 ± 0.36", "0.99 ± 0.16", "1.08 / 0.99"),
    variants.META_GNN.label: ("3.15 ± 0.53", "1.08 ± 0.15", "1.04 / 1.03"),
}
# As Table 1. The paper's "core" model is the one without the pursuit extension.
TABLE_5 = {
    variants.EMC.label: TABLE_1[variants.EMC.label],
    variants.NO_CONTINUITY.label: ("3.15 ± 0.96", "6.05 ± 1.51", "5.48 ± 1.38"),
    variants.NO_CONSISTENCY.label: ("3.15 ± 1.00", "6.19 ± 1.62", "5.59 ± 1.45"),
    variants.NO_INVARIANTS.label: ("5.19 ± 0.04", "5.93 ± 0.05", "5.72 ± 0.04"),
    variants.NO_POSE_RESIDUAL.label: ("3.13 ± 0.95", "6.01 ± 1.59", "5.45 ± 1.44"),
    variants.MLP.label: ("5.14 ± 0.05", "5.90 ± 0.08", "5.69 ± 0.06"),
}
# Parameters, ONNX size in MB, time to calibrate, and mean / median / 90th percentile of a prediction in ms.
TABLE_6 = ("944,521", "4.76", "", "8.96 / 9.33 / 10.18")
