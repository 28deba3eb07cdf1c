uniform mat4 clip_from_model;

in vec3 position;

void main() {
    gl_Position = clip_from_model * vec4(position, 1.0);
}
