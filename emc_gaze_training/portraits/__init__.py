"""Real faces for training: portraits of people who look into the lens, re-aimed to any gaze and head pose.

Such a photograph shows where the eyeball sits behind real lids, which is what rendered people cannot teach.
"""
