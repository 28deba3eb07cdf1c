#include frames.glsl

uniform sampler2D skin_map;  // brightness, redness, lips, facial hair
uniform vec3 lip_tint;
uniform vec3 hair_tint;
uniform vec3 key_direction;
uniform float key_share;

in vec3 v_position;
in vec3 v_diffuse;
in vec3 v_surface;

out vec4 colour;

void main() {
    vec4 map = texture(skin_map, v_surface.xy);
    vec3 tint = 1.5 * map.r * (1.0 - vec3(0.0, 0.25, 0.25) * (map.g - 0.5));
    tint = mix(tint * mix(vec3(1.0), lip_tint, map.b), hair_tint, map.a);
    // The map ends under the chin.
    tint = mix(vec3(1.0), tint, smoothstep(0.0, 0.07, v_surface.y));
    vec3 radiance = v_diffuse * tint + v_surface.z * tint.g;
#ifdef FRAME_SHADOWS
    float reach = reach_to_lenses(v_position, key_direction, 0.0);
    if (reach > 0.0 && reach < 70.0) {
        radiance *= 1.0 - key_share * frame_cover((v_position + key_direction * reach).xy, 0.8 + 0.1 * reach);
    }
#endif
    colour = vec4(radiance, 1.0);
}
