// How much light from one direction reaches one vertex. Captured by transform feedback.
#include atlas.glsl

uniform sampler2D depth_atlas;

in vec3 position;
in vec3 normal;

out float transfer;

void main() {
    vec3 place = in_atlas(position, gl_InstanceID);
    float clearance = (textureLod(depth_atlas, place.xy, 0.0).r - place.z) * 2.0 * HALF_DEPTH;
    float facing = clamp((dot(normal, directions[gl_InstanceID]) + 0.15) / 1.15, 0.0, 1.0);
    transfer = smoothstep(-3.0, -0.8, clearance) * facing;
}
