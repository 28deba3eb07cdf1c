uniform mat4 clip_from_model;
uniform vec3 camera;
uniform vec3 key_direction;
uniform float key_share;
uniform vec3 mean_irradiance;

in vec3 position;
in vec3 normal;
in vec3 albedo;

out vec3 v_radiance;

void main() {
    gl_Position = clip_from_model * vec4(position, 1.0);
    vec3 view = normalize(camera - position);
    vec3 outward = faceforward(normal, -view, normal);
    float soft = (1.0 - key_share) * (0.35 + 0.5 * dot(outward, view) + 0.2 * outward.y);
    v_radiance = albedo * mean_irradiance * (soft + 1.2 * key_share * max(dot(outward, key_direction), 0.0));
}
