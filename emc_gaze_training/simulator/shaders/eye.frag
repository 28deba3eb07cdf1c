// Ray traces a sclera, a refracting cornea and an iris. In the eye's frame +z is the optical axis. Millimetres.
#include environment.glsl

uniform sampler2D iris_map;
uniform vec3 camera;
uniform vec3 eye_centre;
uniform mat3 model_from_eye;
uniform float eyeball_radius;
uniform float limbus_radius;
uniform float pupil_radius;
uniform float cornea_radius;
uniform vec3 sclera_albedo;
// Each lid margin's height over the eye's centre, as a cubic in x / 12 mm.
uniform vec4 upper_margin;
uniform vec4 lower_margin;

in vec3 v_position;
in vec3 v_irradiance;

out vec4 colour;

const float CORNEA_INDEX = 1.376;
const vec3 LIMBAL_RING = vec3(0.012);

float cubic(vec4 terms, float x) {
    return terms.x + x * (terms.y + x * (terms.z + x * terms.w));
}

// Where a ray enters a sphere about the origin, or passes nearest to it. w is positive for a hit.
vec4 enter_sphere(vec3 start, vec3 ray, float radius) {
    float along = dot(start, ray);
    float discriminant = along * along - dot(start, start) + radius * radius;
    return vec4(start - ray * (along + sqrt(max(discriminant, 0.0))), discriminant);
}

vec3 iris_albedo(vec3 entry, vec3 ray, vec3 normal, float limbus_depth) {
    vec3 bent = refract(ray, normal, 1.0 / CORNEA_INDEX);
    vec2 spot = (entry + bent * ((limbus_depth - 0.7 - entry.z) / bent.z)).xy;
    vec3 albedo = texture(iris_map, spot / (2.0 * limbus_radius) + 0.5).rgb;
    // The cornea gathers light on the side away from the lamp.
    albedo *= albedo * (1.0 - 0.6 * dot(spot / limbus_radius, (key_direction * model_from_eye).xy));
    albedo = mix(vec3(0.002), albedo, smoothstep(pupil_radius - 0.15, pupil_radius + 0.15, length(spot)));
    return mix(albedo, LIMBAL_RING, 0.85 * smoothstep(limbus_radius - 1.1, limbus_radius - 0.2, length(entry.xy)));
}

void main() {
    vec3 offset = v_position - eye_centre;
    vec3 start = offset * model_from_eye;
    vec3 ray = normalize(v_position - camera) * model_from_eye;
    float limbus_depth = sqrt(eyeball_radius * eyeball_radius - limbus_radius * limbus_radius);
    float cornea_depth = sqrt(cornea_radius * cornea_radius - limbus_radius * limbus_radius);
    vec3 cornea_centre = vec3(0.0, 0.0, limbus_depth - cornea_depth);

    vec3 entry = enter_sphere(start, ray, eyeball_radius).xyz;
    vec3 normal = normalize(entry);
    float off_axis = normal.z > 0.0 ? length(entry.xy) : eyeball_radius;
    vec3 iris = LIMBAL_RING;
    float shine = 0.25;
    vec4 cornea = enter_sphere(start - cornea_centre, ray, cornea_radius);
    if (cornea.w > 0.0 && cornea.z + cornea_centre.z > limbus_depth) {
        entry = cornea.xyz + cornea_centre;
        normal = normalize(cornea.xyz);
        off_axis = length(entry.xy);
        iris = iris_albedo(entry, ray, normal, limbus_depth);
        shine = 1.0;
    }

    float across = offset.x / 12.0;
    vec3 white = sclera_albedo * mix(vec3(1.0), vec3(0.85, 0.62, 0.58), smoothstep(0.55, 1.15, abs(across)));
    vec3 albedo = mix(iris, white, smoothstep(limbus_radius - 0.4, limbus_radius + 0.45, off_axis));
    float clear_of_upper = smoothstep(-1.0, 3.2, cubic(upper_margin, across) - offset.y);
    float clear_of_lower = smoothstep(0.0, 1.6, offset.y - cubic(lower_margin, across));
    float shade = mix(0.25, 1.0, clear_of_upper) * mix(0.65, 1.0, clear_of_lower);
    vec3 glint = 0.025 * mirrored(v_position, model_from_eye * reflect(ray, normal), 0.06);
    colour = vec4(albedo * v_irradiance * shade + glint * shine * clear_of_upper, 1.0);
}
