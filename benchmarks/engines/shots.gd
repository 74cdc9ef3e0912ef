# Renders shots.json to godot/, in the light of PlantSim's stage.
extends SceneTree


func _initialize() -> void:
	var view := SubViewport.new()
	view.transparent_bg = true
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	root.add_child(view)
	var camera := Camera3D.new()
	camera.far = 2000
	camera.environment = Environment.new()
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color(0.64, 0.72, 0.85).linear_to_srgb()
	view.add_child(camera)
	var sun := DirectionalLight3D.new()
	sun.light_color = Color(1.0, 0.95, 0.86).linear_to_srgb()
	sun.light_energy = 5.6 / PI
	sun.rotation_degrees = Vector3(-42, 204 + 90, 0)
	sun.shadow_enabled = true
	view.add_child(sun)
	await process_frame
	for shot: Dictionary in JSON.parse_string(FileAccess.get_file_as_string("res://shots.json")):
		var plants: Node3D = load("res://" + shot.file).instantiate()
		var engine: String = "res://%s_engine/plantsim_plants.gd" % shot.file.get_basename()
		if shot.has("level"):
			for level in plants.find_children("*_LOD*", "MeshInstance3D"):
				level.visible = level.name.ends_with("_LOD%d" % shot.level)
				level.lod_bias = 128
		elif ResourceLoader.exists(engine):
			plants.set_script(load(engine))
			plants.flutter = 0
		view.add_child(plants)
		plants.set_process(false)
		var player: AnimationPlayer = plants.get_node_or_null("AnimationPlayer")
		if player and player.get_animation("Wind").loop_mode != Animation.LOOP_LINEAR:
			printerr("ERROR: the animation of %s does not loop" % shot.file)
		if player and shot.has("seconds"):
			player.play("Wind")
			player.seek(shot.seconds, true)
			player.pause()
		elif shot.has("seconds"):
			plants._process(shot.seconds)
		view.size = Vector2i(shot.get("width", shot.side), shot.side)
		camera.fov = shot.fov
		camera.look_at_from_position(_y_up(shot.eye), _y_up(shot.target))
		sun.directional_shadow_max_distance = _y_up(shot.eye).length() + 30
		for frame in 3:
			await RenderingServer.frame_post_draw
		view.get_texture().get_image().save_png("res://godot/%s.png" % shot.name)
		plants.free()
	quit()


func _y_up(point: Array) -> Vector3:
	return Vector3(point[0], point[2], -point[1])
