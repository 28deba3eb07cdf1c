uniform mat4 clip_from_model;
uniform vec3 halfway;  // between the key light and the camera

in vec3 position;
in vec3 irradiance;
in vec3 albedo;
in vec3 normal;
in vec3 surface;  // skin map coordinates, gloss

out vec3 v_position;
out vec3 v_diffuse;
out vec3 v_surface;

void main() {
    gl_Position = clip_from_model * vec4(position, 1.0);
    float facing = max(dot(normal, halfway), 0.0);
    float highlight = (pow(facing, 40.0) + 0.3 * pow(facing, 8.0)) * dot(irradiance, vec3(0.5));
    v_position = position;
    v_diffuse = irradiance * albedo;
    v_surface = vec3(surface.xy, surface.z * highlight);
}
