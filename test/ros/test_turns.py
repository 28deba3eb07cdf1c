import time

import rclpy

from emc_gaze_ros.turns import TurnTakingExecutor


def test_frames_that_never_let_up_neither_overlap_a_timer_nor_keep_it_out(app):
    node, executor, events = rclpy.create_node("turns"), TurnTakingExecutor(), []

    def work(name):
        events.append(name)
        time.sleep(0.002)
        events.append(name)

    def frame():
        trigger()
        work("frame")

    trigger = executor.shortcut(frame)
    executor.add_node(node)
    node.create_timer(0.01, lambda: work("timer"))
    trigger()
    while min(events.count("timer"), events.count("frame")) < 40:
        executor.spin_once()
    executor.end_shortcuts()
    ended = len(events)
    time.sleep(0.05)
    executor.shutdown()
    node.destroy_node()
    assert len(events) == ended
    assert events[::2] == events[1::2]
