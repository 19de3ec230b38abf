package controller

// RememberedClusters returns for how many clusters the controller keeps something in memory.
func (c *Controller) RememberedClusters() int { return len(c.highest) + len(c.turns) + len(c.feeds) }
