package adapter

func compileOp([]byte) (any, error) { return nil, errUnsupported }
