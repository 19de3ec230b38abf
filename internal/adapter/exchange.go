package adapter

func exchangeOp([]byte) (any, error) { return nil, errUnsupported }
