# Every parameter, at its default. Copy this file and pass it as params_file:=, or with --params-file.
# Each node takes the names that it knows. Those that a preset sets are commented out, since a value here would win.
# The launch files take their arguments from this list, each with the comment above it.
/**:
  ros__parameters:
    # ---- Several nodes ----
    # Whether the node configures and activates itself.
    autostart: true
    # Whether topics and services reach other machines. auto: only if ROS_DOMAIN_ID is set. (auto, local, open)
    network: "auto"
    # A named set of defaults for the other parameters. (default, full, frugal, lipe)
    preset: "default"
    # A shipped model's name, or the folder of an exported one.
    # model: "multirate"

    # ---- camera ----
    # Camera index, device, video file or URL.
    source: "0"
    # Whether a video file or a bag starts again at its end.
    loop: false
    # Image width to ask of a camera. (32 to 4096)
    width_px: 640
    # Image height to ask of a camera. (32 to 4096)
    height_px: 480
    # Frame rate to ask of a camera. (1 to 240)
    rate_hz: 30.0
    # Time from exposure until a frame arrives. It is taken off the stamp. (0 to 5)
    latency_s: 0.0
    # Whether a video file's frames are stamped with their times in the file, not the clock's.
    file_stamps: false
    # The camera's optical frame, for every header.
    frame_id: "camera_optical_frame"

    # ---- landmarks ----
    # An existing driver's images, in place of the camera node. A name may end in /compressed.
    image_topic: ""
    # The CameraInfo topic. Empty: camera_info beside the images.
    camera_info_topic: ""
    # Whether to insist on reliable delivery of image_topic. Otherwise it is as the publisher offers.
    reliable_images: false
    # Landmark back end. auto is mediapipe up to Python 3.12 and litert after it. (auto, mediapipe, litert)
    backend: "auto"
    # Field of view along the image's longer side, used when there are no intrinsics. (10 to 150)
    fov_deg: 60.0
    # How to use CameraInfo: for raw or rectified images, or not at all. auto goes by the topic's name. (auto, raw, rectified, ignore)
    camera_info: "auto"
    # Whether the images arrive mirrored, left for right.
    mirrored: false
    # The clockwise turn that sets the images upright: 0, 90, 180 or 270.
    rotation_deg: 0
    # Most faces to follow at once. (1 to 16)
    max_faces: 4
    # Most frames from one mesh to the next. Optical flow fills in between. (1 to 60)
    # mesh_period: 30
    # Most frames in a row for which eyes that look unchanged keep their last reading. (0 to 2)
    # rest_frames: 0
    # Time between searches for new faces. (0 to 10)
    search_period_s: 0.5
    # Whether faces carry their eye region. Without it only the coarse branch runs.
    keep_eye_pixels: true

    # ---- estimator ----
    # The fine branch runs on every nth frame. (1 to 30)
    # fine_period: 1
    # Whether fast eye motion runs the fine branch at once.
    # fine_on_saccade: true
    # Between fine frames: mix leans toward the coarse estimate; change adds the coarse estimate's change. (change, mix)
    # blend: "change"
    # Speed of the pupil landmarks at which the coarse weight reaches 1. (0.001 to 1)
    saccade_speed_m_s: 0.02

    # ---- calibration ----
    # The screen's width. (1 to 100000)
    screen_width_px: 1920
    # The screen's height. (1 to 100000)
    screen_height_px: 1080
    # The screen's width; 0 if unknown. (0 to 100)
    screen_width_m: 0.0
    # The screen's height; 0 if unknown. (0 to 100)
    screen_height_m: 0.0
    # The screen's centre in the optical frame. All zero: just under the camera.
    screen_center_m: [0.0, 0.0, 0.0]
    # Turns the screen's axes (the viewer's right, down, away) into the optical frame.
    screen_orientation_xyzw: [0.0, 1.0, 0.0, 0.0]
    # A TF frame at the screen's centre, with the screen's axes. It replaces the two above.
    screen_frame: ""
    # A saved profile to load at configure time, by name or path.
    profile: ""
    # Time given to the eyes to reach a target before samples count. (0 to 5)
    settle_s: 0.4
    # Steady frames kept for each target. (1 to 30)
    samples_per_target: 5
    # Time after which collecting a target fails. (0.1 to 120)
    collect_timeout_s: 4.0
    # Folder of named profiles. Nothing is saved unasked.
    profile_dir: "~/.local/share/emc_gaze/profiles"
    # Folder of recordings. Each needs the person's consent.
    session_dir: "~/.local/share/emc_gaze/sessions"
    # Whether a calibration goes to any lone face, unchecked. Only for a desk with one user.
    single_user: false
    # Time away after which a person's calibration leaves memory, unless it was named at start. (1 to 86400)
    forget_after_s: 600.0
    # Stretches a routine's pauses and moving targets; 2 is half the speed. (0.05 to 5)
    routine_time_scale: 1.0

    # ---- smoother ----
    # The filter. fixation is the steadiest; one_euro follows a moving target more closely. (fixation, one_euro, ema, none)
    smoothing: "fixation"
    # Fixation filter: how far a resting gaze may wander in a second. (0 to 30)
    fixation_drift_deg: 0.2
    # One Euro: cutoff while the gaze rests. (0.01 to 100)
    min_cutoff_hz: 0.6
    # One Euro: cutoff added, in Hz for each rad/s of gaze speed. (0 to 1000)
    speed_gain: 20.0
    # One Euro: gaze speed that is taken for noise and adds no cutoff. (0 to 10)
    rest_speed_rad_s: 0.15
    # EMA: time constant. (0.001 to 10)
    ema_time_s: 0.1
    # A TF frame that stands still while the camera moves, to smooth in.
    fixed_frame: ""
    # A YAML file of attention targets.
    targets_file: ""
    # How far from the camera a gaze still counts as eye contact. 0 turns eye contact off. (0 to 45)
    contact_tolerance_deg: 9.0
    # Prior weight of looking at no target, where each target has 1. More names a target less readily. (0.001 to 1000)
    attention_elsewhere: 1.0
    # How many times as probable as the current target another must be. (1 to 100)
    attention_margin: 1.5
    # How long it must stay so before attention moves. (0 to 10)
    attention_switch_s: 0.15
    # How long attention outlasts closed eyes or a hidden face. (0 to 10)
    attention_hold_s: 0.6
    # A fixation lasts while the gaze stays this near its mean. (0.1 to 20)
    fixation_radius_deg: 1.0
    # The shortest fixation. (0.01 to 5)
    fixation_min_s: 0.1

    # ---- hri ----
    # Whether the tracker also runs the hri node.
    hri: false
    # Where the topics of REP-155 are.
    humans_namespace: "/humans"

    # ---- debug ----
    # Whether the tracker also runs the debug node.
    debug: false

    # ---- player ----
    # The bag to play: its folder, or one .mcap or .db3 file.
    bag: ""
    # The bag's faces or images. Empty: its faces, or else its only image topic.
    bag_topic: ""
    # Playing speed. 0 waits for each frame's gaze, so that none is lost. (0 to 100)
    bag_rate: 1.0

    # ---- web ----
    # Whether the tracker also runs the web node.
    web: false
    # IP address to listen on. Any but a loopback one needs web_token.
    web_host: "127.0.0.1"
    # Port of the page. 0 takes a free one. (0 to 65535)
    web_port: 8765
    # A secret that visitors give once, as /?token=...
    web_token: ""
    # Whether the page shows the camera's picture. auto: not with a model that reads landmarks alone. (auto, always, never)
    web_preview: "auto"
