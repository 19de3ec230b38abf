package controller_test

import "github.com/swarmpact/swarmpact/contract"

const epoch contract.Millis = 1_800_000_000_000
