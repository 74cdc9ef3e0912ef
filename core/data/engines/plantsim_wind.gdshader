// Moves a PlantSim plant by its own bones. plantsim_plants.gd sets every uniform.
shader_type spatial;
render_mode cull_disabled, specular_disabled;

uniform sampler2D colour : source_color, filter_linear_mipmap, hint_default_white;
uniform vec4 factor : source_color = vec4(1.0);
uniform sampler2D relief : hint_normal, filter_linear_mipmap;
uniform sampler2D occlusion : hint_default_white;
uniform bool has_relief = false;
uniform bool two_sided = true;
uniform float cutoff = 0.0;

// A row for each key, with a turn and a shift for each bone.
uniform sampler2D motion : filter_linear, repeat_disable, hint_default_black;
uniform float loop_seconds = 1.0;
uniform float baked_speed = 1.0;
uniform vec2 baked_toward = vec2(1.0, 0.0);

uniform vec3 wind = vec3(0.0);  // m/s, in the world
uniform float flutter = 1.0;
uniform float seconds = 0.0;

void vertex() {
	float speed = length(wind);
	vec3 along = wind / max(speed, 1e-6);
	// A gust reaches each plant in turn, and no two are quite in step.
	vec3 foot = MODEL_MATRIX[3].xyz;
	float lag = dot(foot, along) / baked_speed + 0.5 * sin(12.9 * foot.x + 78.2 * foot.z);
	vec2 size = vec2(textureSize(motion, 0));
	float row = (fract((seconds - lag) / loop_seconds) * (size.y - 1.0) + 0.5) / size.y;
	vec3 moved = CUSTOM1.xyz, leaning = VERTEX + CUSTOM1.xyz;
	for (int i = 0; i < 4; i++) {
		float bone = floor(CUSTOM0[i]);
		vec3 turn = textureLod(motion, vec2((2.0 * bone + 0.5) / size.x, row), 0.0).xyz;
		vec3 shift = textureLod(motion, vec2((2.0 * bone + 1.5) / size.x, row), 0.0).xyz;
		moved += (2.0 * (CUSTOM0[i] - bone) - 0.5) * (shift + cross(turn, leaning));
	}
	// The sway is turned from the baked wind to the present one.
	vec2 toward = normalize((along * mat3(MODEL_MATRIX)).xz + 1e-6 * baked_toward);
	float c = dot(baked_toward, toward);
	float s = baked_toward.x * toward.y - baked_toward.y * toward.x;
	moved.xz = vec2(c * moved.x - s * moved.z, s * moved.x + c * moved.z);
	vec3 waves = sin(TAU * (vec3(1.7, 2.9, 2.3) * seconds + vec3(1.0, 2.0, 3.0) * fract(CUSTOM1.w)) + lag);
	VERTEX += moved * min(pow(speed / baked_speed, 1.5), 3.0);
	VERTEX += waves * 0.001 * floor(CUSTOM1.w) * flutter * speed / (speed + 6.0);
	// The Compatibility renderer multiplies colours in sRGB.
	COLOR.rgb = OUTPUT_IS_SRGB ? pow(COLOR.rgb, vec3(0.4545)) : COLOR.rgb;
}

void fragment() {
	if (!two_sided && !FRONT_FACING) {
		discard;
	}
	vec4 surface = texture(colour, UV) * factor * COLOR;
	ALBEDO = surface.rgb;
	ALPHA = surface.a;
	ALPHA_SCISSOR_THRESHOLD = cutoff;
	ROUGHNESS = 1.0;
	BACKLIGHT = vec3(cutoff > 0.0 ? 0.3 : 0.0);
	AO = texture(occlusion, UV).r;
	NORMAL_MAP = has_relief ? texture(relief, UV).rgb : vec3(0.5, 0.5, 1.0);
}
