heddle_room(cluster ROOMS scheduler model)
