"""Makes the index equal the folder. An event is only a hint: one comparison decides what is written."""
