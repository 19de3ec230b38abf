package adapter

func observeOp([]byte) (any, error) { return nil, errUnsupported }
