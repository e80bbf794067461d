module idwell.example/driver

go 1.19

require idwell.example/idwell v0.1.0

replace idwell.example/idwell => ../../../../clients/go
