package adapter

func stoppedOp([]byte) (any, error) { return nil, errUnsupported }
