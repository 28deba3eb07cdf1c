#include atlas.glsl

in vec3 position;

void main() {
    gl_Position = vec4(2.0 * in_atlas(position, gl_InstanceID) - 1.0, 1.0);
}
