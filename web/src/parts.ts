// What the tests and the benchmark reach for. It is no part of the site.

export { Inference } from "./inference.js";
export { conclude, Job } from "./job.js";
export { Clicks } from "./maths/clicks.js";
export { Follower } from "./maths/follower.js";
export { gazeOf } from "./maths/gaze.js";
export { Person, Visit } from "./people.js";
export { cutEyeRegion } from "./maths/patches.js";
export { fitAsLabelled, fitProfile } from "./maths/profile.js";
export { GazeStream } from "./maths/stream.js";
