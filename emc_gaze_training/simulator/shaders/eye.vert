uniform mat4 clip_from_model;

in vec3 position;
in vec3 irradiance;

out vec3 v_position;
out vec3 v_irradiance;

void main() {
    gl_Position = clip_from_model * vec4(position, 1.0);
    v_position = position;
    v_irradiance = irradiance;
}
