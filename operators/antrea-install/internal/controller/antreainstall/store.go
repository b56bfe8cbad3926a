package antreainstall

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// +kubebuilder:rbac:namespace=watched,groups="",resources=configmaps,verbs=get;list;watch;create
// +kubebuilder:rbac:namespace=watched,groups="",resources=configmaps,resourceNames=antrea-install-state,verbs=update;delete

// The ConfigMap's keys. A manifest's key is its digest and the suffix.
const (
	stateKey       = "state.json.gz"
	manifestSuffix = ".yml.gz"
)

// stateStore keeps the rollout's state in a ConfigMap.
// The manifests of its revisions are stored with it, so that a repair or a revert needs no download.
type stateStore struct {
	// client has no cache.
	client client.Client
}

// storedState is the ConfigMap as one reconcile found it.
type storedState struct {
	state     rollout.State
	manifests plan.Manifests
	// encoded is the state's JSON.
	encoded []byte
	// configMap has no UID if it does not exist.
	configMap *corev1.ConfigMap
}

// load returns an empty state if the stored one belongs to another AntreaInstall,
// because the cluster may have changed in any way since that was deleted.
func (s stateStore) load(ctx context.Context, owner *v1.AntreaInstall) (storedState, error) {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: plan.StateName}}
	stored := storedState{configMap: configMap, manifests: plan.Manifests{}}
	err := s.client.Get(ctx, client.ObjectKeyFromObject(configMap), configMap)
	if err != nil || !metav1.IsControlledBy(configMap, owner) {
		return stored, client.IgnoreNotFound(err)
	}

	for key, content := range configMap.BinaryData {
		if digest, isManifest := strings.CutSuffix(key, manifestSuffix); isManifest {
			stored.manifests[digest] = content
		}
	}
	stored.encoded, err = release.Unpack(configMap.BinaryData[stateKey])
	if err != nil {
		return storedState{}, plan.UnreadableState(err)
	}
	if err := json.Unmarshal(stored.encoded, &stored.state); err != nil {
		return storedState{}, plan.UnreadableState(err)
	}
	if format := stored.state.Format; format != rollout.Format && format != rollout.FormatWholeFiles {
		err := fmt.Errorf("its format is %d, and this antrea-install knows %d", format, rollout.Format)
		return storedState{}, plan.UnreadableState(err)
	}
	return stored, nil
}

// save writes a state that differs from the stored one. It fails if the ConfigMap has changed since it was loaded.
func (s stateStore) save(
	ctx context.Context, owner *v1.AntreaInstall, stored storedState, state rollout.State, manifests plan.Manifests,
) error {
	encoded, err := json.Marshal(state)
	if err != nil || bytes.Equal(encoded, stored.encoded) {
		return err
	}
	configMap := stored.configMap.DeepCopy()
	configMap.BinaryData = map[string][]byte{stateKey: release.Pack(encoded)}
	for _, revision := range state.Revisions {
		configMap.BinaryData[revision.Manifest+manifestSuffix] = manifests[revision.Manifest]
	}
	configMap.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1.GroupVersion.String(),
		Kind:       "AntreaInstall",
		Name:       owner.Name,
		UID:        owner.UID,
		Controller: new(true),
	}}
	if configMap.UID == "" {
		err = s.client.Create(ctx, configMap)
	} else {
		err = s.client.Update(ctx, configMap)
	}
	if err != nil {
		return fmt.Errorf("writing the ConfigMap %s: %w", plan.StateName, err)
	}
	return nil
}
