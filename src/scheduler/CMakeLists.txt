heddle_room(scheduler ROOMS model PUBLIC absl::inlined_vector)
