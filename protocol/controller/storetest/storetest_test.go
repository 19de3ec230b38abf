package storetest_test

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/storetest"
)

const faultVariable = "STORETEST_FAULT"

// TestStore checks the in-memory store, or a faulty one when TestCatchesFaults runs it.
func TestStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) controller.Store {
		if fault := os.Getenv(faultVariable); fault != "" {
			return faulty{controller.NewMemoryStore(), fault}
		}
		return controller.NewMemoryStore()
	})
}

func TestCatchesFaults(t *testing.T) {
	for fault, check := range map[string]string{
		"no conditions":                 "Conditions",
		"no conditions on what is read": "Conditions",
		"no deletes":                    "PutAndDelete",
		"partitions in any case":        "Partitions",
		"versions as floats":            "Versions",
		"check, then write":             "OneWinner",
		"one write at a time":           "AtomicReads",
	} {
		t.Run(fault, func(t *testing.T) {
			run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestStore$/^"+check+"$")
			run.Env = append(os.Environ(), faultVariable+"="+fault)
			output, err := run.CombinedOutput()
			require.Error(t, err)
			require.Contains(t, string(output), "--- FAIL: TestStore/"+check)
		})
	}
}

type faulty struct {
	controller.Store
	fault string
}

func (f faulty) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	tx.Conditions, tx.Puts = slices.Clone(tx.Conditions), slices.Clone(tx.Puts)
	switch f.fault {
	case "no conditions":
		tx.Conditions = nil
	case "no conditions on what is read":
		tx.Conditions = slices.DeleteFunc(tx.Conditions, func(c controller.Condition) bool { return c.Key == "read" })
	case "no deletes":
		tx.Deletes = nil
	case "partitions in any case":
		partition = strings.ToLower(partition)
	case "versions as floats":
		for i := range tx.Puts {
			tx.Puts[i].Version = int64(float64(tx.Puts[i].Version))
		}
	case "check, then write":
		if err := f.Store.Commit(ctx, partition, controller.Transaction{Conditions: tx.Conditions}); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
		tx.Conditions = nil
	case "one write at a time":
		if err := f.Store.Commit(ctx, partition, controller.Transaction{Puts: tx.Puts[:1]}); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return f.Store.Commit(ctx, partition, tx)
}
