package simulation

import (
	"bytes"
	"context"
	"encoding/json"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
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
		for _, violation := range run(t, seed, scenario{wrap: func(s controller.Store) controller.Store { return uncheckedStore{s} }}).judge.violations {
			switch kind, _, _ := strings.Cut(violation, ":"); kind {
			case acceptedTwice, outOfOrder, generationFell, twoTargetSets, actionTwice:
				t.Logf("seed %d: %s", seed, violation)
				return
			}
		}
	}
	t.Fatal("no default seed showed a lost update")
}

// withoutRejection returns the controller's source file that decides on a rejection code, with that case
// switched off. It finds the case by the code's exported name, so comments and layout do not matter.
func withoutRejection(t *testing.T, code string) (path string, mutated []byte) {
	files := token.NewFileSet()
	for _, candidate := range must(filepath.Glob(must(filepath.Abs("../../controller/*.go")))) {
		if strings.HasSuffix(candidate, "_test.go") {
			continue
		}
		file := must(parser.ParseFile(files, candidate, nil, parser.SkipObjectResolution))
		for node := range ast.Preorder(file) {
			if clause, ok := node.(*ast.CaseClause); ok && len(clause.List) == 1 && mentions(clause.Body, code) {
				require.Empty(t, path, "two cases decide on %s", code)
				clause.List[0] = &ast.BinaryExpr{X: ast.NewIdent("false"), Op: token.LAND, Y: &ast.ParenExpr{X: clause.List[0]}}
				var source bytes.Buffer
				require.NoError(t, format.Node(&source, files, file))
				path, mutated = candidate, source.Bytes()
			}
		}
	}
	require.NotEmpty(t, path, "no case decides on %s", code)
	return path, mutated
}

func mentions(body []ast.Stmt, name string) bool {
	for node := range ast.Preorder(&ast.BlockStmt{List: body}) {
		if ident, ok := node.(*ast.Ident); ok && ident.Name == name {
			return true
		}
	}
	return false
}

// This builds the simulation again, with an overlay in place of the controller's source file.
func TestCatchesAcceptanceOfTimeThatDoesNotAdvance(t *testing.T) {
	path, source := withoutRejection(t, "RejectionCodeObservationTimeNotAdvancing")
	dir := t.TempDir()
	mutant, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(mutant, source, 0o600))
	require.NoError(t, os.WriteFile(overlay, must(json.Marshal(map[string]any{"Replace": map[string]string{path: mutant}})), 0o600))

	output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-run", "^TestSimulation$", ".").CombinedOutput()
	require.Error(t, err, "%s", output)
	require.Contains(t, string(output), outOfOrder+": ")
}
