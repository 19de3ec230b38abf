package vector

func normalSpec(spec any) any { return spec }
