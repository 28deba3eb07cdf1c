// What a shiny surface mirrors: the key light, the screen and the room. Model frame, millimetres.
uniform vec3 key_direction;
uniform vec3 key_radiance;
uniform float key_size;
uniform vec3 room_radiance;
uniform vec3 screen_radiance;
uniform vec3 screen_corner;
uniform vec3 screen_across;
uniform vec3 screen_down;

vec3 mirrored(vec3 origin, vec3 ray, float softness) {
    vec3 across = normalize(cross(vec3(0.01, 1.0, 0.0), key_direction));
    vec2 off_key = abs(vec2(dot(ray, across), 0.75 * dot(ray, cross(key_direction, across))));
    float window = 1.0 - smoothstep(key_size - softness, key_size + softness, max(off_key.x, off_key.y));
    vec3 radiance = room_radiance * (1.0 + 0.7 * ray.y) + key_radiance * window * step(0.0, dot(ray, key_direction));

    vec3 normal = cross(screen_across, screen_down);
    float reach = dot(screen_corner - origin, normal) / (dot(ray, normal) + 1e-6);
    vec3 hit = origin + ray * reach - screen_corner;
    vec2 place = vec2(dot(hit, screen_across) / dot(screen_across, screen_across),
                      dot(hit, screen_down) / dot(screen_down, screen_down));
    vec2 inside = 1.0 - smoothstep(0.5 - softness, 0.5 + softness, abs(place - 0.5));
    float content = 0.8 + 0.2 * sin(9.0 * place.x) * sin(7.0 * place.y + 1.0);
    return radiance + screen_radiance * inside.x * inside.y * content * step(0.0, reach);
}
