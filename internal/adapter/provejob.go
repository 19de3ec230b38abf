package adapter

func proveJobOp([]byte) (any, error) { return nil, errUnsupported }
