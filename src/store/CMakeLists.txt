heddle_room(store ROOMS model protocol hdfs)
