"""Plan an experiment: can these inputs identify a network, and with how many samples?"""
