package simulation

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

// uncheckedStore commits whatever the versions are.
type uncheckedStore struct{ controller.Store }

func (s uncheckedStore) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	tx.Conditions = nil
	return s.Store.Commit(ctx, partition, tx)
}

func TestCatchesACommitWithoutItsVersionCheck(t *testing.T) {
	for seed := uint64(1); seed <= defaultSeeds; seed++ {
		for _, violation := range run(t, seed, uncheckedStore{controller.NewMemoryStore()}).judge.violations {
			switch kind, _, _ := strings.Cut(violation, ":"); kind {
			case acceptedTwice, outOfOrder, generationFell, twoTargetSets, actionTwice:
				t.Logf("seed %d: %s", seed, violation)
				return
			}
		}
	}
	t.Fatal("no default seed showed a lost update")
}

// This builds the simulation again, with an overlay in place of the controller's source file.
func TestCatchesAcceptanceWithoutRow9(t *testing.T) {
	path, err := filepath.Abs("../../controller/accept.go")
	require.NoError(t, err)
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	row9 := regexp.MustCompile(`(?m)^\tcase .*: // row 9$`)
	require.Len(t, row9.FindAll(source, -1), 1, "%s must mark the case with the comment \"// row 9\"", path)

	dir := t.TempDir()
	mutant, overlay := filepath.Join(dir, "accept.go"), filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(mutant, row9.ReplaceAll(source, []byte("\tcase false:")), 0o600))
	require.NoError(t, os.WriteFile(overlay, must(json.Marshal(map[string]any{"Replace": map[string]string{path: mutant}})), 0o600))

	output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-run", "^TestSimulation$", ".").CombinedOutput()
	require.Error(t, err, "%s", output)
	require.Contains(t, string(output), outOfOrder+": ")
}
