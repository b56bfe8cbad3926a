package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/kubeconfig"
)

// credentials are what AKS last gave for a cluster.
type credentials struct {
	// admin is nil where local accounts are off, and user where Entra is.
	admin, user []byte
	fetched     time.Time
	// token stands in for the administrator, and is asked for again at renew.
	token    string
	tokenErr error
	renew    time.Time
	// announced says that the workload cluster has its cluster-info.
	announced bool
}

// keepAccess keeps the Secrets fresh through which Cluster API, users and joining nodes reach the cluster.
func (p *planePass) keepAccess(ctx context.Context) error {
	if !p.running() || p.have.Stopped {
		return nil
	}
	// The old ones still serve if AKS gives no new ones.
	fetchErr := p.fetchCredentials(ctx)
	if err := p.writeKubeconfigs(ctx); err != nil || !p.reachable {
		return reconcile.MostSevere(fetchErr, err)
	}
	announceErr := p.announce(ctx)
	endpointErr := p.checkEndpoint(ctx)
	return reconcile.MostSevere(fetchErr, announceErr, endpointErr)
}

// checkEndpoint fails if scale-set pools would join through a public name that has been turned off.
// Cluster API copies the endpoint to the Cluster only once, and bootstrap data is made from that copy.
func (p *planePass) checkEndpoint(ctx context.Context) error {
	host := p.cluster.Spec.ControlPlaneEndpoint.Host
	privateOnly := p.have.Fixed.Private && !ptr.Deref(p.have.Settings.PublicFQDN, false)
	if !privateOnly || host == p.have.Host || !strings.Contains(host, ".hcp.") {
		return nil
	}
	joined, err := p.scaleSetPools(ctx, p.Client)
	if err != nil || len(joined) == 0 {
		return err
	}
	return reconcile.NeedsUser("EndpointOutdated", "new VMs of %s would join through %s, which is no longer in DNS: set "+
		"spec.controlPlaneEndpoint.host of the Cluster %s to %s", capi.JoinNames(joined), host, p.cluster.Name, p.have.Host)
}

// fetchCredentials asks once a sweep, because nothing in the cluster's description shows that its certificates have been rotated.
func (p *planePass) fetchCredentials(ctx context.Context) (err error) {
	known, settings := p.credentials, p.have.Settings
	if time.Since(known.fetched) < p.Intervals.Sync && (known.admin == nil) == settings.LocalAccountsOff && (known.user != nil) == settings.Entra {
		return nil
	}
	fresh := credentials{fetched: time.Now()}
	if settings.LocalAccountsOff {
		fresh.token, fresh.tokenErr, fresh.renew = known.token, known.tokenErr, known.renew
	} else if fresh.admin, err = p.Cloud.Kubeconfig(ctx, p.Ref(), true); err != nil {
		return err
	}
	if settings.Entra {
		if fresh.user, err = p.Cloud.Kubeconfig(ctx, p.Ref(), false); err != nil {
			return err
		}
	}
	p.credentials = fresh
	return nil
}

func (p *planePass) adminKubeconfig(ctx context.Context) ([]byte, error) {
	c := &p.credentials
	if c.admin != nil {
		return c.admin, nil
	}
	if !time.Now().Before(c.renew) {
		token, expiry, err := p.Cloud.AKSToken(ctx)
		if c.tokenErr, c.renew = err, time.Now().Add(p.Intervals.Poll); err != nil {
			return nil, err
		}
		// The SDK hands out the same token until shortly before its end, so each half of what is left brings another question.
		c.token, c.renew = token, time.Now().Add(max(time.Until(expiry)/2, p.Intervals.Poll))
	}
	if c.tokenErr != nil {
		return nil, c.tokenErr
	}
	return kubeconfig.WithToken(c.user, c.token)
}

func (p *planePass) writeKubeconfigs(ctx context.Context) error {
	if p.credentials.admin == nil && p.credentials.user == nil {
		return nil
	}
	admin, err := p.adminKubeconfig(ctx)
	if err != nil {
		return err
	}
	authority, _, err := kubeconfig.Public(admin)
	if err != nil {
		return err
	}
	// The kubeadm bootstrap provider wants both keys of the authority's Secret, and uses only the certificate.
	err = errors.Join(p.writeSecret(ctx, "-kubeconfig", map[string][]byte{"value": admin}),
		p.writeSecret(ctx, "-ca", map[string][]byte{corev1.TLSCertKey: authority, corev1.TLSPrivateKeyKey: []byte("held by AKS")}))
	if err == nil && p.credentials.user != nil {
		err = p.writeSecret(ctx, "-kubeconfig-user", map[string][]byte{"value": p.credentials.user})
	}
	p.reachable = err == nil
	return err
}

// writeSecret also keeps one fresh that an adopted cluster has from CAPZ's control plane.
func (p *planePass) writeSecret(ctx context.Context, suffix string, data map[string][]byte) error {
	plane, foreign := p.ControlPlane, false
	secret := &corev1.Secret{Type: clusterv1.ClusterSecretType, Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace: plane.Namespace, Name: p.ClusterName + suffix, Labels: map[string]string{clusterv1.ClusterNameLabel: p.ClusterName},
		OwnerReferences: []metav1.OwnerReference{capi.NewOwnerRef(plane, p.Kinds.ControlPlane, true)},
	}}
	err := p.Secrets.Ensure(ctx, secret, func(have *corev1.Secret) bool {
		foreign = have.Labels[clusterv1.ClusterNameLabel] != p.ClusterName &&
			!slices.ContainsFunc(have.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == p.Kinds.ControlPlane.Kind })
		return !foreign
	})
	if foreign {
		return reconcile.NeedsUser("SecretTaken", "the Secret %s is not this Cluster's, and Cluster API needs its name: delete it", secret.Name)
	}
	return err
}

// announce writes kube-public/cluster-info, which AKS lacks and kubeadm join needs. Only a cluster with scale-set pools is ever dialled.
func (p *planePass) announce(ctx context.Context) error {
	if p.credentials.announced {
		return nil
	}
	joined, err := p.scaleSetPools(ctx, p.Client)
	if err != nil || len(joined) == 0 {
		return err
	}
	admin, err := p.adminKubeconfig(ctx)
	if err == nil {
		err = kubeconfig.Announce(ctx, admin)
	}
	if p.credentials.announced = err == nil; err != nil {
		// A conflict there is not a stale cache here.
		return reconcile.Transient("ClusterInfoNotWritten", "writing kube-public/cluster-info, for the scale-set pools to join by: %s", err.Error())
	}
	return nil
}

// scaleSetPools names the AzureMachinePools that live in the cluster's node resource group.
func (p *planePass) scaleSetPools(ctx context.Context, reader client.Reader) (joined []string, err error) {
	var pools infrav1.AzureMachinePoolList
	err = reader.List(ctx, &pools, client.InNamespace(p.ControlPlane.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: p.ClusterName})
	for _, pool := range pools.Items {
		if pool.Spec.NetworkRef == nil {
			joined = append(joined, pool.Name)
		}
	}
	slices.Sort(joined)
	return joined, err
}
