## Attach this to an imported PlantSim scene, or to any node above it. It switches the levels of
## detail by distance and, if the file was exported with motion "shader", blows the wind.
extends Node3D

const WindShader := preload("plantsim_wind.gdshader")

## Metres a second. Below 0, each plant keeps the wind that it was exported in.
@export var wind_speed := -1.0
## Where the wind blows to, in degrees anticlockwise from +X as seen from above.
@export var wind_direction := 0.0
@export var flutter := 1.0
## Multiplies the distances at which levels switch.
@export var reach := 1.0

var seconds := 0.0
var _materials: Array[ShaderMaterial] = []


func _ready() -> void:
	var plants := {}
	var copies: Array[MeshInstance3D] = []
	for node: MeshInstance3D in find_children("*", "MeshInstance3D", true, false):
		var extras: Dictionary = node.get_meta("extras", {})
		if extras.has("plantsim_copy"):
			copies.append(node)
		elif extras.has("plantsim_plant"):
			plants.get_or_add([node.owner, extras.plantsim_plant], []).append(node)
	for levels: Array in plants.values():
		_add_wind(levels)
		for level: MeshInstance3D in levels:
			_show_in_range(level, level)
	for copy in copies:
		var levels: Array = plants[[copy.owner, copy.get_meta("extras").plantsim_copy]]
		for level: MeshInstance3D in levels:
			var shown := copy
			if level.mesh != copy.mesh:
				shown = MeshInstance3D.new()
				shown.mesh = level.mesh
				copy.add_child(shown)
			for surface in level.mesh.get_surface_count():
				shown.set_surface_override_material(
					surface, level.get_surface_override_material(surface)
				)
			_show_in_range(shown, level)


func _process(delta: float) -> void:
	seconds += delta
	var along := Vector3.RIGHT.rotated(Vector3.UP, deg_to_rad(wind_direction))
	for material in _materials:
		var baked: float = material.get_shader_parameter("baked_speed")
		material.set_shader_parameter("wind", along * (baked if wind_speed < 0 else wind_speed))
		material.set_shader_parameter("flutter", flutter)
		material.set_shader_parameter("seconds", seconds)


func _show_in_range(node: MeshInstance3D, level: MeshInstance3D) -> void:
	var extras: Dictionary = level.get_meta("extras")
	var factor := reach * node.global_basis.get_scale().y
	node.visibility_range_begin = extras.plantsim_range[0] * factor
	node.visibility_range_end = extras.plantsim_range[1] * factor
	# Godot measures to the middle of these bounds, so with its own a level would leave a gap.
	var low: Array = extras.plantsim_bounds[0]
	var high: Array = extras.plantsim_bounds[1]
	var corner := Vector3(low[0], low[1], low[2])
	node.custom_aabb = AABB(corner, Vector3(high[0], high[1], high[2]) - corner)
	node.lod_bias = 128.0  # Godot's own simplification would drop cards.


func _add_wind(levels: Array) -> void:
	var wind := {}
	for level: MeshInstance3D in levels:
		wind = level.get_meta("extras").get("plantsim_wind", wind)
	if wind.is_empty():
		return
	var table := Marshalls.base64_to_raw(wind.table)
	var image := Image.create_from_data(2 * wind.bones, wind["keys"], false, Image.FORMAT_RGBAH, table)
	var motion := ImageTexture.create_from_image(image)
	var made := {}
	for level: MeshInstance3D in levels:
		for surface in level.mesh.get_surface_count():
			var plain: BaseMaterial3D = level.mesh.surface_get_material(surface)
			if not made.has(plain):
				made[plain] = _swaying(plain, wind, motion)
			level.set_surface_override_material(surface, made[plain])


func _swaying(plain: BaseMaterial3D, wind: Dictionary, motion: Texture2D) -> ShaderMaterial:
	var is_masked := plain.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
	var values := {
		"colour": plain.albedo_texture,
		"factor": plain.albedo_color,
		"relief": plain.normal_texture,
		"occlusion": plain.ao_texture,
		"has_relief": plain.normal_enabled,
		"two_sided": plain.cull_mode == BaseMaterial3D.CULL_DISABLED,
		"cutoff": plain.alpha_scissor_threshold if is_masked else 0.0,
		"motion": motion,
		"loop_seconds": wind.seconds,
		"baked_speed": wind.speed,
		"baked_toward": Vector2(wind.toward[0], wind.toward[1]),
	}
	var material := ShaderMaterial.new()
	material.shader = WindShader
	for key: String in values:
		material.set_shader_parameter(key, values[key])
	_materials.append(material)
	return material
