package document

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

func TestThereIsNoDefaultKind(t *testing.T) {
	require.Panics(t, func() { Of[contract.Target]() })
}

func TestADocumentWithRulesIsOnlyInsideKindsWithRules(t *testing.T) {
	for _, k := range All {
		for _, s := range Objects(k) {
			hasRules := slices.ContainsFunc(All, func(inner *Kind) bool { return inner.Type == s.Type && inner.crossFieldAny != nil })
			if hasRules || s.Type == reflect.TypeFor[contract.ManagerSnapshot]() {
				require.NotNil(t, k.crossFieldAny, "%s must run the cross-field rules of %s", k.Name, s.Name)
			}
		}
	}
}

func TestAKindWithADigestIsClosed(t *testing.T) {
	for _, k := range All {
		require.False(t, k.Digest != nil && k.Open, "%s: an ignored member would lie outside the digest", k.Name)
	}
}
