heddle_room(view ROOMS model)
