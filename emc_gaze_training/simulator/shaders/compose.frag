// Joins the head and the finer eye strip, puts the glasses before them, and encodes the result.
// Pixels count from the top left corner of the head's box.
#include environment.glsl
#include frames.glsl

uniform sampler2D head_colour_map;
uniform sampler2D head_depth_map;
uniform sampler2D strip_colour_map;
uniform vec2 box_size;
uniform vec2 head_uv_per_px;
uniform vec2 strip_uv_per_px;
uniform vec4 strip_box;
uniform mat4 clip_from_model;
uniform mat3 ray_from_px;
uniform vec3 camera;
uniform float px_per_mm;

uniform float lens_power;  // per millimetre
uniform float iris_gap;
uniform float half_spacing;
uniform float curve_radius;
uniform vec3 lens_reflectance;
uniform vec3 lens_transmission;
uniform vec3 frame_radiance;

out vec4 colour;

vec4 head_at(vec2 px) {
    px = clamp(px, vec2(0.5), box_size - 0.5);
    if (any(lessThan(px, strip_box.xy + 0.5)) || any(greaterThan(px, strip_box.zw - 0.5))) {
        return textureLod(head_colour_map, px * head_uv_per_px, 0.0);
    }
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < 4; tap++) {
        vec2 offset = 0.5 * vec2(tap % 2, tap / 2) - 0.25;
        sum += textureLod(strip_colour_map, (px + offset - strip_box.xy) * strip_uv_per_px, 0.0);
    }
    return sum / 4.0;
}

// Pixel and depth buffer value of a model point.
vec3 project(vec3 point) {
    vec4 clip = clip_from_model * vec4(point, 1.0);
    return (0.5 * clip.xyz / clip.w + 0.5) * vec3(box_size, 1.0);
}

vec4 through_glasses(vec2 px) {
    vec3 ray = normalize(ray_from_px * vec3(px, 1.0));
    vec3 hit = camera + ray * reach_to_lenses(camera, ray, 0.0);
    // The plane is flat where real frames curve round the face, so only what stands well before it hides it.
    bool hidden = textureLod(head_depth_map, px * head_uv_per_px, 0.0).r < project(hit - 4.0 * ray).z;
    if (hidden || ray.z > -0.05 || abs(hit.y - lens_centre.y) > lens_half_size.y + 10.0) {
        return head_at(px);
    }
    float radius = 0.7 / px_per_mm;
    float lens = 1.0 - smoothstep(-radius, radius, lens_distance(hit.xy));
    vec2 off_centre = vec2(hit.x - sign(hit.x) * half_spacing, hit.y);
    // Prentice's rule: a lens bends a ray by its power times the distance from its centre.
    vec3 behind = hit + ray * (iris_gap / -ray.z) - vec3(off_centre, 0.0) * lens_power * iris_gap;
    vec4 seen = head_at(lens > 0.5 ? project(behind).xy : px);

    vec3 normal = normalize(vec3(off_centre / curve_radius + vec2(0.06 * sign(hit.x), -lens_plane.y), 1.0));
    vec3 reflection = lens_reflectance * mirrored(hit, reflect(ray, normal), 0.03);
    float opacity = 1.0 - lens_transmission.g;
    seen = mix(seen, vec4(seen.rgb * lens_transmission + reflection, mix(seen.a, 1.0, opacity)), lens);

    vec3 back = camera + ray * reach_to_lenses(camera, ray, 0.8 * rim_widths.x);
    float frame = max(frame_cover(hit.xy, radius), frame_cover(back.xy, radius));
    float sheen = pow(0.51 + 0.5 * sin(0.11 * hit.x + 0.2 * hit.y + 6.0 * key_direction.x), 6.0);
    return mix(seen, vec4(frame_radiance * (0.7 + sheen) + 0.06 * room_radiance * sheen, 1.0), frame);
}

void main() {
#ifdef GLASSES
    vec4 seen = through_glasses(gl_FragCoord.xy);
#else
    vec4 seen = head_at(gl_FragCoord.xy);
#endif
    // Highlights roll off before they clip, as a camera's tone mapping has them.
    vec3 radiance = max(seen.rgb, 0.0) / max(seen.a, 0.05);
    radiance = min(radiance, 0.6) + 0.4 * (1.0 - exp(-max(radiance - 0.6, 0.0) / 0.4));
    colour = vec4(sqrt(radiance) * seen.a, seen.a);
}
