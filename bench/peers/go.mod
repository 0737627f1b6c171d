module github.com/eddyq/eddyq/bench/peers

go 1.26.0

require (
	github.com/eddyq/eddyq v0.0.0
	github.com/expr-lang/expr v1.18.1
	quamina.net/go/quamina v1.5.2-0.20260219224429-4b74c3864009
)

require (
	github.com/KimMachineGun/automemlimit v1.0.2 // indirect
	github.com/bits-and-blooms/bitset v1.30.0 // indirect
	github.com/google/btree v1.1.3 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/pbnjay/memory v0.0.0-20210728143218-7b4eea64cf58 // indirect
	github.com/rivo/uniseg v0.4.7 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)

replace github.com/eddyq/eddyq => ../..
