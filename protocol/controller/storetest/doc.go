// Package storetest checks that an implementation of [controller.Store] keeps its promises. Call [Run] from
// a test of your own:
//
//	func TestStore(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) controller.Store { return newEmptyStore(t) })
//	}
//
// It covers conditions, atomicity, odd keys and values, large transactions, concurrent writers, and two
// controllers on one store. It cannot check durability.
package storetest
