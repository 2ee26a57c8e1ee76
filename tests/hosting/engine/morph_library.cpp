// A library with the types and symbols of version 2 of NIST's MORPH interface.
// Like NIST's null library, it lacks single images that are scanned, and pairs whose medium is unknown.
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>

namespace FRVT {
uint16_t FRVT_STRUCTS_MAJOR_VERSION = 1;
enum class ImageLabel { Unknown, NonScanned, Scanned };
struct Image {
    uint16_t width, height;
    uint8_t depth;
    std::shared_ptr<uint8_t> data;
    int description;
};
struct ReturnStatus {
    int code;
    std::string info;
};
}

namespace FRVT_MORPH {
using namespace FRVT;
uint16_t API_MAJOR_VERSION = VERSION;

struct Interface {
    virtual ~Interface() {}
    virtual ReturnStatus initialize(const std::string &, const std::string &) = 0;
    virtual ReturnStatus detectMorph(const Image &, const ImageLabel &, bool &, double &) = 0;
    virtual ReturnStatus detectMorphDifferentially(
        const Image &, const ImageLabel &, const Image &, bool &, double &, const int &) = 0;
    static std::shared_ptr<Interface> getImplementation();
};

struct Library : Interface {
    std::string folder;
    double offset = 0;
    int calls = 0;

    ReturnStatus initialize(const std::string &config, const std::string &value) override {
        folder = config;
        return {std::ifstream(folder + "/offset") >> offset && value.empty() ? 0 : 2, "initialised"};
    }

    // The score tells the last pixel. It fails if it remembers an earlier attempt.
    ReturnStatus answer(Image image, double &score) {
        score = offset + image.data.get()[image.width * image.height * image.depth / 8 - 1];
        return {calls++ ? 17 : 0, "a text that is too long to be kept inside the string itself"};
    }

    ReturnStatus detectMorph(const Image &image, const ImageLabel &label, bool &, double &score) override {
        return label == ImageLabel::Scanned ? ReturnStatus{16, ""} : answer(image, score);
    }

    ReturnStatus detectMorphDifferentially(
        const Image &, const ImageLabel &label, const Image &probe, bool &, double &score, const int &days) override {
        if (label == ImageLabel::Unknown || days != -1) return {16, ""};
        offset += label == ImageLabel::Scanned ? 1000 : 0;
        return answer(probe, score);
    }
};

std::shared_ptr<Interface> Interface::getImplementation() { return std::make_shared<Library>(); }
}
