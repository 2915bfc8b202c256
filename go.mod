module golanes

go 1.26

ignore node_modules
