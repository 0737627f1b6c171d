# The least that Alertmanager starts with: it lists alerts, and notifies nobody.
route: {receiver: nobody}
receivers: [{name: nobody}]
