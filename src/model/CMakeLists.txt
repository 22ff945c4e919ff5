heddle_room(model)
