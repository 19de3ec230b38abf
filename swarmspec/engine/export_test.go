package engine

// ForgetClientSettings makes the engine act as it does with a release of moby whose settings it cannot read.
func (e *Engine) ForgetClientSettings() { e.settings = nil }
