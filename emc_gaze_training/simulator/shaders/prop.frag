in vec3 v_radiance;

out vec4 colour;

void main() {
    colour = vec4(v_radiance, 1.0);
}
