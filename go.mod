module golanes

go 1.26
