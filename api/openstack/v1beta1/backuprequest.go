package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OpenStackBackupRequest is accepted, but not carried out: use "rackwake backup".
// Generators pause while another program reports one as running.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackbackuprequests,shortName=osbackuprequest;osbackuprequests
// +kubebuilder:printcolumn:name="Operation",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.restoreSource`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.currentState`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackBackupRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   BackupRequestSpec   `json:"spec"`
	Status BackupRequestStatus `json:"status,omitzero"`
}

// OpenStackBackupRequestList is a list of OpenStackBackupRequest objects.
//
// +kubebuilder:object:root=true
type OpenStackBackupRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackBackupRequest `json:"items"`
}

// BackupRequestSpec asks for a backup or a restore.
type BackupRequestSpec struct {
	// +kubebuilder:default=save
	// +kubebuilder:validation:Enum=save;restore;cleanRestore
	Mode                 string   `json:"mode,omitempty"`
	RestoreSource        string   `json:"restoreSource,omitempty"`
	AdditionalConfigMaps []string `json:"additionalConfigMaps,omitempty"`
	AdditionalSecrets    []string `json:"additionalSecrets,omitempty"`
}

// BackupRequestStatus is written by the program that carries out the request.
type BackupRequestStatus struct {
	CurrentState        string       `json:"currentState"`
	CompletionTimestamp *metav1.Time `json:"completionTimestamp,omitempty"`
	Conditions          Conditions   `json:"conditions,omitempty"`
}
