"""What Prognet says about itself."""

RESEARCH_USE = (
    "Prognet is for research. It is not a medical device, and its results must not guide a patient's care."
)
NO_NETWORK = "Prognet makes no network connection. Patient data stay on this computer."
