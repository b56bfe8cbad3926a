package lab

import (
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// WriteKubeconfig writes an administrator's kubeconfig with one context for each cluster, named after it.
func (l *Lab) WriteKubeconfig(path string) error {
	configs := map[string]*rest.Config{}
	for _, c := range l.clusters {
		configs[c.Name] = c.Config
	}
	return writeKubeconfig(path, "default", configs)
}

func writeKubeconfig(path, namespace string, configs map[string]*rest.Config) error {
	file := clientcmdapi.NewConfig()
	for name, config := range configs {
		file.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
		file.AuthInfos[name] = &clientcmdapi.AuthInfo{
			ClientCertificateData: config.CertData,
			ClientKeyData:         config.KeyData,
			Token:                 config.BearerToken,
		}
		file.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: namespace}
	}
	file.CurrentContext = slices.Min(slices.Collect(maps.Keys(configs)))
	return clientcmd.WriteToFile(*file, path)
}
