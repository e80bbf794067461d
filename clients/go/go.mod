module idwell.example/idwell

go 1.19
