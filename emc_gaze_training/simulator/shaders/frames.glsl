// The outline of a pair of glasses, in their plane. Model frame, millimetres. See glasses.py.
uniform vec2 lens_plane;  // distance, lean
uniform vec2 lens_centre;
uniform vec2 lens_half_size;
uniform vec2 lens_outline;  // squareness, taper
uniform vec2 rim_widths;  // upper, lower

// How far along a ray the glasses' plane lies, when moved back by `depth`.
float reach_to_lenses(vec3 origin, vec3 ray, float depth) {
    vec3 normal = vec3(0.0, -lens_plane.y, 1.0);
    return (lens_plane.x - depth - dot(origin, normal)) / dot(ray, normal);
}

// Negative inside a lens.
float lens_distance(vec2 point) {
    vec2 offset = vec2(abs(point.x), point.y) - lens_centre;
    vec2 scaled = offset / lens_half_size;
    scaled.x /= 1.0 + lens_outline.y * clamp(scaled.y, -1.0, 1.0);
    vec2 powers = pow(abs(scaled) + 1e-4, vec2(lens_outline.x));
    return length(offset) * (1.0 - pow(powers.x + powers.y, -1.0 / lens_outline.x));
}

// How much of a spot of the given radius the rims and the bridge cover.
float frame_cover(vec2 point, float radius) {
    float height = (point.y - lens_centre.y) / lens_half_size.y;
    float width = mix(rim_widths.y, rim_widths.x, smoothstep(-0.1, 0.5, height));
    float outside = lens_distance(point);
    float rim = smoothstep(-radius, radius, outside) - smoothstep(-radius, radius, outside - width);
    float off_bridge = abs(point.y - lens_centre.y - 0.5 * lens_half_size.y + 0.02 * point.x * point.x);
    float bridge = smoothstep(-radius, radius, off_bridge + 0.5 * rim_widths.x)
                 - smoothstep(-radius, radius, off_bridge - 0.5 * rim_widths.x);
    return max(rim, bridge * step(0.0, outside) * step(abs(point.x), 16.0));
}
